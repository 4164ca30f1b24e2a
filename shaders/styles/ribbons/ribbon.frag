noperspective in vec3 light;
noperspective in float across;
out vec4 color;

void main() {
    color = vec4(light * (max(1.0 - across * across, 0.0) * visibility()), 0.0);
}
