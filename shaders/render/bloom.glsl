// Resamples a picture through a small blur. Repeated down a pyramid and back up, this spreads light
// as a lens does: a tight core and a long faint skirt.
//
// The small levels give the skirt its outline, so they blur over a DISC. The large ones cost the
// most, and take four samples in a SQUARE, or only one. src/render/cpu/bloom.rs does the same.
uniform sampler2D source;
uniform vec2 reach;

// The sum of the two samples at this offset, either way.
vec3 pair(vec2 uv, vec2 offset) {
    return texture(source, uv + offset * reach).rgb + texture(source, uv - offset * reach).rgb;
}

vec4 shade(vec2 uv) {
#if defined(DISC)
    vec3 inner = pair(uv, vec2(1.3, 0.0)) + pair(uv, vec2(0.65, 1.126)) + pair(uv, vec2(-0.65, 1.126));
    vec3 outer = pair(uv, vec2(0.0, 2.47)) + pair(uv, vec2(2.139, 1.235)) + pair(uv, vec2(2.139, -1.235));
    vec3 mean = 0.3 * texture(source, uv).rgb + (0.55 / 6.0) * inner + (0.15 / 6.0) * outer;
#elif defined(SQUARE)
    vec3 mean = 0.25 * (pair(uv, vec2(1.0, 1.0)) + pair(uv, vec2(1.0, -1.0)));
#else
    vec3 mean = texture(source, uv).rgb;
#endif
    // Light may have added up to infinity, which would never fade.
    return vec4(min(mean, 4000.0), 0.0);
}
