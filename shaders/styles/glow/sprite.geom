// Stretches a particle into a soft streak that holds the same light whatever its size.
layout(points) in;
layout(triangle_strip, max_vertices = 4) out;

in Particle {
    vec4 head;
    vec4 tail;
    vec3 light;
    float size;
} particle[];

uniform vec2 half_screen;    // pixels
uniform float near;
uniform float target_depth;
uniform float deviation;     // of a sprite at the target's depth, in pixels

flat out vec3 light;
#ifdef OCCLUDED
flat out float depth;
#endif
noperspective out vec2 place;  // in the sprite, whose edge is the unit circle

const float PI = 3.14159265;
// The profile (1 - r²)³ has the variance 1/10 along each axis, and the integral π/4.
const float RADIUS_PER_DEVIATION = 3.1623;

void main() {
    vec4 head = particle[0].head, tail = particle[0].tail;
    if (!(head.w > near && tail.w > near && head.z < head.w)) return;
    vec2 front = head.xy / head.w * half_screen, back = tail.xy / tail.w * half_screen;
    float streak = distance(front, back);
    vec2 along = streak > 1e-3 ? (front - back) / streak : vec2(1.0, 0.0);

    float across = max(deviation * particle[0].size * min(target_depth / head.w, 3.0), 0.5);
    // An even streak of length L has the variance L² / 12.
    vec2 radii = RADIUS_PER_DEVIATION * vec2(sqrt(across * across + streak * streak / 12.0), across);
    vec3 peak = particle[0].light / (0.25 * PI * radii.x * radii.y);

    for (int corner = 0; corner < 4; corner++) {
        place = vec2(corner & 1, corner >> 1) * 2.0 - 1.0;
        vec2 offset = mat2(along, vec2(-along.y, along.x)) * (place * radii);
        gl_Position = vec4((0.5 * (front + back) + offset) / half_screen, 0.0, 1.0);
        light = peak;
#ifdef OCCLUDED
        depth = head.w;
#endif
        EmitVertex();
    }
}
