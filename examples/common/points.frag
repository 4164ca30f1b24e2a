#version 330 core
in float age;
out vec4 colour;

void main() {
    colour = vec4(mix(vec3(0.5, 0.3, 0.08), vec3(0.08, 0.15, 0.45), age), 1.0);
}
