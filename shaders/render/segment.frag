in vec3 light;
noperspective in float across;
uniform float half_width;
out vec4 color;

void main() {
    color = vec4(light * clamp(half_width + 0.5 - abs(across), 0.0, 1.0), 0.0);
}
