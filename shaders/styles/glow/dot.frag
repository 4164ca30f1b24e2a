flat in vec3 light;
out vec4 color;

void main() {
    color = vec4(light * visibility(), 0.0);
}
