// A grid that fades with distance, in a pool of the particles' colour.
in vec2 place;
out vec4 color;

uniform vec3 line_color;
uniform vec3 pool_color;

const float CELLS = 10.0;  // from the centre to the edge

void main() {
    vec2 cell = place * CELLS, per_pixel = fwidth(cell);
    vec2 to_line = abs(fract(cell + 0.5) - 0.5) / per_pixel;
    // Lines that are too close to tell apart fade out, where they would shimmer.
    vec2 lines = max(1.0 - to_line, 0.0) * max(1.0 - 4.0 * per_pixel, 0.0);
    float squared = dot(place, place);
    float fade = max(1.0 - squared, 0.0);
    float pool = 1.0 / (1.0 + 14.0 * squared);
    vec3 glow = pool_color * pool * pool;
    color = vec4((glow + (line_color + 3.0 * glow) * max(lines.x, lines.y)) * (fade * fade * fade), 0.0);
}
