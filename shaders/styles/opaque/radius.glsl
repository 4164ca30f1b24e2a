// The size of a sphere or a point, as in kernels/styles/opaque/disc.cl.
uniform float usual_radius;  // m
uniform vec2 pixel_limits;
uniform float scale;

float radius_in_pixels(float apparent, float size) {
    float pixels = clamp(usual_radius * focal_pixels / apparent, pixel_limits.x, pixel_limits.y);
    return max(pixels * scale * size, 0.5);
}
