// With QUADS this runs for each corner of an instance. Otherwise sprite.geom makes the corners.
uniform float streak;
uniform float exposure;
uniform float final_size;

#ifndef QUADS
out Particle {
    vec4 head;
    vec4 tail;
    vec3 light;
    float size;
} particle;
#endif

void main() {
    vec4 head = clip_position(0.0), tail = clip_position(streak);
    // A sprite that an attribute makes larger keeps its brightness, and so gives more light.
    vec3 total_light = particle_color() * (exposure * size_factor * size_factor);
    float size = size_factor * mix(final_size, 1.0, clamp(level, 0.0, 1.0)) * size_over_life(level);
#ifdef QUADS
    output_corner(stretch(head, tail, total_light, size), gl_VertexID);
    if (!is_in_sight(head, tail)) gl_Position = OUT_OF_SIGHT;
#else
    particle.head = head;
    particle.tail = tail;
    particle.light = total_light;
    particle.size = size;
#endif
}
