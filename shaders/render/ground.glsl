// A grid that fades with distance, in a pool of the particles' colour.

// Takes (u, v, 1) in the picture to (x, y, 1) / w, where x and y go from -1 to 1 across the ground,
// and w is that of clip space.
uniform mat3 ground_from_picture;
uniform vec3 depth_from_ground;  // takes that to z / w
uniform vec2 pixel;  // the size of one, in the picture
uniform vec3 line_color;
uniform vec3 pool_color;

const float CELLS = 10.0;  // from the centre to the edge

vec4 shade(vec2 uv) {
    vec3 point = ground_from_picture * vec3(uv, 1.0);
    float w = 1.0 / point.z;
    vec2 place = point.xy * w;
    float squared = dot(place, place);
    // Written so that a NaN fails it.
    if (!(squared < 1.0 && w > 0.0 && abs(dot(depth_from_ground, point)) <= 1.0)) return vec4(0.0);

    // The derivatives of the place along the picture's two axes, by the quotient rule.
    vec3 across = ground_from_picture[0] * pixel.x, up = ground_from_picture[1] * pixel.y;
    vec2 per_pixel = (CELLS * w) * (abs(across.xy - place * across.z) + abs(up.xy - place * up.z));
    vec2 to_line = abs(fract(place * CELLS + 0.5) - 0.5) / per_pixel;
    // Lines that are too close to tell apart fade out, where they would shimmer.
    vec2 lines = max(1.0 - to_line, 0.0) * max(1.0 - 4.0 * per_pixel, 0.0);
    float fade = 1.0 - squared;
    float pool = 1.0 / (1.0 + 14.0 * squared);
    vec3 glow = pool_color * pool * pool;
    return vec4((glow + (line_color + 3.0 * glow) * max(lines.x, lines.y)) * (fade * fade * fade), 0.0);
}
