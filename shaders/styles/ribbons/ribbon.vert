// One corner of one piece of a ribbon. A piece runs between two samples of the particle's history.
uniform float ages[64];  // of the samples, as shares of the ribbon's length
uniform float width;     // metres
uniform float final_size;
uniform float intensity;

noperspective out vec3 light;
noperspective out float across;  // from -1 to 1
#ifdef OCCLUDED
flat out float depth;
#endif

vec2 pixel_of(Sample it) {
    return it.clip.xy / it.clip.w * half_screen;
}

void main() {
    int piece = gl_VertexID / 6, corner = strip_corner();
    Sample newer = recall(piece), older = recall(piece + 1);
    bool is_older_end = corner >= 2;
    Sample end = newer;
    if (is_older_end) end = older;
    float age = ages[piece + corner / 2];

    // The direction at an end is that between its neighbours, so that the pieces meet without gaps.
    Sample beyond = recall(is_older_end ? piece + 2 : piece - 1);
    vec2 from = pixel_of(older), to = pixel_of(newer);
    if (is_older_end && are_joined(beyond, older)) from = pixel_of(beyond);
    if (!is_older_end && are_joined(newer, beyond)) to = pixel_of(beyond);
    vec2 along = from == to ? vec2(1.0, 0.0) : normalize(to - from);

    // The last piece is cut to length, so that the tail shortens smoothly.
    if (age > 1.0) end.clip = mix(newer.clip, older.clip, (1.0 - ages[piece]) / (age - ages[piece]));
    float left = max(1.0 - age, 0.0);
    float size = size_factor * mix(final_size, 1.0, end.level) * size_over_life(end.level);
    float wanted = 0.5 * width * size * sqrt(left) * focal_pixels / end.clip.w;
    // One that is too thin to draw is drawn wider, and fainter.
    float drawn = max(wanted, 1.0);
    across = float(corner & 1) * 2.0 - 1.0;
    vec2 pixel = pixel_of(end) + vec2(-along.y, along.x) * (across * drawn);
    bool is_shown = are_joined(older, newer) && ages[piece] < 1.0;
    gl_Position = is_shown ? vec4(pixel / half_screen, 0.0, 1.0) : OUT_OF_SIGHT;
    light = end.color * (intensity * left * wanted / drawn);
#ifdef OCCLUDED
    depth = depth_from_clip(newer.clip);
#endif
}
