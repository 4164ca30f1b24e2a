// Brings the marched rays to the picture's size. It interpolates among the four nearest, and
// favours those that ended on the same surface as this pixel, so that outlines stay sharp.
// With OCCLUSION it writes what the smoke hides, in place of its light.
in vec2 uv;
out vec4 result;
uniform sampler2D marched;  // light and opacity
uniform sampler2D depths;   // the opaque surface's, and where the smoke begins and ends

void main() {
    ivec2 size = textureSize(marched, 0);
    vec2 place = uv * vec2(size) - 0.5, within = fract(place);
    float own_depth = opaque_depth(uv), total = 0.0;
    vec4 smoke = vec4(0.0);
    vec2 span = vec2(0.0);
    for (int i = 0; i < 4; i++) {
        ivec2 corner = ivec2(i & 1, i >> 1);
        ivec2 ray = clamp(ivec2(floor(place)) + corner, ivec2(0), size - 1);
        vec3 depth = texelFetch(depths, ray, 0).xyz;
        vec2 nearness = mix(1.0 - within, within, vec2(corner));
        float unlike = min(abs(depth.x - own_depth) / apparent_depth(max(depth.x, own_depth)), 1.0);
        float weight = (nearness.x * nearness.y + 1e-3) / (1e-3 + unlike * unlike * 100.0);
        vec4 sampled = texelFetch(marched, ray, 0) * weight;
        smoke += sampled;
        span += depth.yz * sampled.a;
        total += weight;
    }
#ifdef OCCLUSION
    if (smoke.a <= 1e-4 * total) discard;
    span /= smoke.a;
    result = vec4(FAR, span.x, -span.y, 1.0 - smoke.a / total);
#else
    result = smoke / total;
#endif
}
