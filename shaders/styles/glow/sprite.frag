flat in vec3 light;
noperspective in vec2 place;
out vec4 color;

void main() {
    float inside = max(1.0 - dot(place, place), 0.0);
    color = vec4(min(light * (inside * inside * inside * visibility()), 60000.0), 0.0);
}
