uniform float streak;
uniform float exposure;
uniform float final_size;

out Particle {
    vec4 head;
    vec4 tail;
    vec3 light;
    float size;
} particle;

void main() {
    particle.head = clip_position(0.0);
    particle.tail = clip_position(streak);
    // A sprite that an attribute makes larger keeps its brightness, and so gives more light.
    particle.light = particle_color() * (exposure * size_factor * size_factor);
    particle.size = size_factor * mix(final_size, 1.0, clamp(level, 0.0, 1.0));
}
