// Stretches a particle into a soft streak that holds the same light whatever its size.
uniform float target_depth;
uniform float deviation;     // of a sprite at the target's depth, in pixels

flat out vec3 light;
#ifdef OCCLUDED
flat out float depth;
#endif
noperspective out vec2 place;  // in the sprite, whose edge is the unit circle

const float PI = 3.14159265;
// The profile (1 - r^2)^3 has the variance 1/10 along each axis, and the integral pi/4.
const float RADIUS_PER_DEVIATION = 3.1623;

struct Sprite {
    vec2 centre;  // these three in pixels
    vec2 along;
    vec2 radii;
    vec3 peak;
    float depth;
};

bool is_in_sight(vec4 head, vec4 tail) {
    return depth_from_clip(head) > near && depth_from_clip(tail) > near && head.z < head.w;
}

Sprite stretch(vec4 head, vec4 tail, vec3 total_light, float size) {
    vec2 front = head.xy / head.w * half_screen, back = tail.xy / tail.w * half_screen;
    float pixels = distance(front, back);
    vec2 along = pixels > 1e-3 ? (front - back) / pixels : vec2(1.0, 0.0);

    float across = max(deviation * size * min(target_depth / head.w, 3.0), 0.5);
    // An even streak of length L has the variance L^2 / 12.
    vec2 radii = RADIUS_PER_DEVIATION * vec2(sqrt(across * across + pixels * pixels / 12.0), across);
    vec3 peak = total_light / (0.25 * PI * radii.x * radii.y);
    return Sprite(0.5 * (front + back), along, radii, peak, depth_from_clip(head));
}

// The corners of a triangle strip that encloses the unit circle.
#ifdef TRIANGLES
// It covers more pixels, but a small sprite's time goes on its triangles.
const int CORNERS = 3;
vec2 corner_place(int corner) {
    return corner == 0 ? vec2(2.0, 0.0) : vec2(-1.0, float(3 - 2 * corner) * sqrt(3.0));
}
#else
// A diamond, whose triangles are shorter than a square's. A software renderer fills those faster.
const int CORNERS = 4;
vec2 corner_place(int corner) {
    return sqrt(2.0) * vec2((corner & 1) + (corner >> 1) - 1, (corner & 1) - (corner >> 1));
}
#endif

// Sets the outputs for one corner.
void output_corner(Sprite sprite, int corner) {
    place = corner_place(corner);
    vec2 offset = mat2(sprite.along, vec2(-sprite.along.y, sprite.along.x)) * (place * sprite.radii);
    gl_Position = vec4((sprite.centre + offset) / half_screen, 0.0, 1.0);
    light = sprite.peak;
#ifdef OCCLUDED
    depth = sprite.depth;
#endif
}
