layout(points) in;
layout(triangle_strip, max_vertices = 4) out;

in Particle {
    vec4 head;
    vec4 tail;
    vec3 light;
    float size;
} particle[];

void main() {
    vec4 head = particle[0].head, tail = particle[0].tail;
    if (!is_in_sight(head, tail)) return;
    Sprite sprite = stretch(head, tail, particle[0].light, particle[0].size);
    for (int corner = 0; corner < CORNERS; corner++) {
        output_corner(sprite, corner);
        EmitVertex();
    }
}
