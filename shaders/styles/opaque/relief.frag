// Draws a layer's own colour and depth into the scene, with ambient occlusion and eye-dome lighting.
// kernels/styles/opaque/shade.cl does the same, and explains both.
out vec4 color;
uniform sampler2D colors;
uniform sampler2D depths;
uniform float occlusion;
uniform float occlusion_reach;
uniform float eye_dome;

const int OCCLUSION_PAIRS = 12;

float slope_to(ivec2 offset, float depth, float pixel_size) {
    ivec2 other = ivec2(gl_FragCoord.xy) + offset;
    ivec2 inside = clamp(other, ivec2(0), textureSize(depths, 0) - 1);
    float rise = depth - depth_from_stored(other == inside ? texelFetch(depths, inside, 0).r : 1.0);
    return clamp(rise / (length(vec2(offset)) * pixel_size), -1e4, 1e4);
}

float horizon(float slope, float steepest) {
    float excess = max(slope, 0.0) / steepest;
    return slope * inversesqrt(1.0 + slope * slope) / (1.0 + excess * excess);
}

float ambient_light(float depth, float pixel_size, float radius) {
    float nearest = max(0.7 * radius, 1.5);
    float farthest = max(min(occlusion_reach / pixel_size, 0.2 * half_screen.y), 3.0 * nearest);
    float growth = pow(farthest / nearest, 1.0 / float(OCCLUSION_PAIRS - 1));
    vec2 direction = vec2(1.0, 0.0);
    float run = nearest, hollowness = 0.0;
    for (int pair = 0; pair < OCCLUSION_PAIRS; pair++) {
        ivec2 offset = ivec2(floor(direction * run + 0.5));
        float steepest = 1.0 + 2.0 * farthest / run;
        hollowness += max(horizon(slope_to(offset, depth, pixel_size), steepest) +
                          horizon(slope_to(-offset, depth, pixel_size), steepest), 0.0);
        direction = 0.36237489 * direction + 0.93203242 * vec2(-direction.y, direction.x);
        run *= growth;
    }
    return exp(-2.0 / float(OCCLUSION_PAIRS) * occlusion * hollowness);
}

float eye_dome_light(float depth, float pixel_size, float radius) {
    int run = int(max(radius, half_screen.y / 540.0) + 0.9);
    float rise = 0.0;
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            if (x == 0 && y == 0) continue;
            float slope = max(slope_to(ivec2(x, y) * run, depth, pixel_size), 0.0);
            rise += slope / (1.0 + slope / 6.0);
        }
    }
    return exp(-0.8 / 8.0 * eye_dome * rise);
}

void main() {
    float stored = texelFetch(depths, ivec2(gl_FragCoord.xy), 0).r;
    if (stored >= 1.0) discard;
    float depth = depth_from_stored(stored), apparent = apparent_depth(depth);
    float pixel_size = apparent / focal_pixels, radius = radius_in_pixels(apparent, 1.0);
    vec3 light = texelFetch(colors, ivec2(gl_FragCoord.xy), 0).rgb;
#ifdef OCCLUSION
    light *= ambient_light(depth, pixel_size, radius);
#endif
#ifdef EYE_DOME
    light *= eye_dome_light(depth, pixel_size, radius);
#endif
    color = vec4(light, 1.0);
    gl_FragDepth = stored;
}
