#version 330 core
in vec4 position;
uniform float aspect;
out float age;

// Seen from the side and a little above: 4 m fill the window's height.
void main() {
    float up = 0.95 * position.z + 0.3 * position.y;
    gl_Position = vec4(position.x / 2.0 / aspect, up / 2.0 - 0.75, 0.0, 1.0);
    age = position.w;
}
