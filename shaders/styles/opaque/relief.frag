// Draws a layer's own colour and depth into the scene, with ambient occlusion and eye-dome lighting.
// kernels/styles/opaque/shade.cl does the same, and explains both.
out vec4 color;
uniform sampler2D colors;
uniform sampler2D depths;
uniform float occlusion;
uniform float occlusion_reach;
uniform float eye_dome;

const int OCCLUSION_ROUNDS = 4;

// Of this pixel.
float depth, pixels_per_metre, radius;

// As in kernels/gpu/random.cl.
uint mix_bits(uint x) {
    x = (x ^ x >> 16) * 0x7feb352du;
    x = (x ^ x >> 15) * 0x846ca68bu;
    return x ^ x >> 16;
}

float depth_beside(int right, int up) {
    ivec2 other = ivec2(gl_FragCoord.xy) + ivec2(right, up);
    ivec2 inside = clamp(other, ivec2(0), ivec2(2.0 * half_screen) - 1);
    float stored = texelFetch(depths, inside, 0).r;
    return depth_from_stored(other == inside ? stored : 1.0);
}

vec4 rises(ivec4 right, ivec4 up) {
    vec4 beside = vec4(depth_beside(right.x, up.x), depth_beside(right.y, up.y),
                       depth_beside(right.z, up.z), depth_beside(right.w, up.w));
    return clamp((depth - beside) * pixels_per_metre, -1e6, 1e6);
}

vec4 horizons(vec4 rise, vec4 run_squared, vec4 range) {
    vec4 excess = max(rise, 0.0) / range;
    return rise * inversesqrt(run_squared + rise * rise) / (1.0 + excess * excess);
}

float hollowness(float reach) {
    float nearest = max(0.7 * radius, 1.5);
    float farthest = max(min(reach, 0.2 * half_screen.y), 3.0 * nearest);
    uint bits = mix_bits(uint(gl_FragCoord.y) << 16 | uint(gl_FragCoord.x));
    vec2 chance = vec2(bits >> 16, bits & 0xffffu) / 65536.0;
    vec2 axis = normalize(vec2(2.0 * chance.x - 1.0, 1.0 - abs(2.0 * chance.x - 1.0)));

    vec4 sum = vec4(0.0);
    for (int turn = 0; turn < OCCLUSION_ROUNDS; turn++) {
        vec4 share = (vec4(0.0, 2.0, 1.0, 3.0) + (float(4 * turn) + chance.y)) / float(4 * OCCLUSION_ROUNDS);
        vec4 distances = nearest + (farthest - nearest) * share * share;
        vec4 cosines = vec4(1.0, 0.7071, 0.0, -0.7071), sines = vec4(0.0, 0.7071, 1.0, 0.7071);
        vec4 right = floor((axis.x * cosines - axis.y * sines) * distances + 0.5);
        vec4 up = floor((axis.y * cosines + axis.x * sines) * distances + 0.5);
        vec4 run_squared = right * right + up * up, range = distances + 2.0 * farthest;
        sum += max(horizons(rises(ivec4(right), ivec4(up)), run_squared, range) +
                   horizons(rises(-ivec4(right), -ivec4(up)), run_squared, range), 0.0);
        axis = 0.5556 * axis + 0.8315 * vec2(-axis.y, axis.x);
    }
    return dot(sum, vec4(0.25)) / float(OCCLUSION_ROUNDS);
}

float steepness() {
    int run = int(max(radius, half_screen.y / 540.0) + 0.9);
    ivec4 right = ivec4(1, 1, 0, -1) * run, up = ivec4(0, 1, 1, 1) * run;
    vec4 sum = vec4(0.0), runs = sqrt(vec4(1.0, 2.0, 1.0, 2.0)) * float(run);
    for (int side = -1; side <= 1; side += 2) {
        vec4 rise = max(rises(side * right, side * up), 0.0);
        sum += rise / (runs + rise / 6.0);
    }
    return dot(sum, vec4(0.125));
}

void main() {
    float stored = texelFetch(depths, ivec2(gl_FragCoord.xy), 0).r;
    if (stored >= 1.0) discard;
    depth = depth_from_stored(stored);
    pixels_per_metre = focal_pixels / apparent_depth(depth);
    radius = radius_in_pixels(apparent_depth(depth), 1.0);
    float darkness = 0.0;
#ifdef OCCLUSION
    darkness += occlusion * hollowness(occlusion_reach * pixels_per_metre);
#endif
#ifdef EYE_DOME
    darkness += eye_dome * steepness();
#endif
    color = vec4(texelFetch(colors, ivec2(gl_FragCoord.xy), 0).rgb * exp(-darkness), 1.0);
    gl_FragDepth = stored;
}
