// What depends on all of a layer's light in a pixel: its smoothing, its stretch and its colour.
uniform sampler2D source;
uniform sampler2D palette;
uniform sampler2D blurred;
uniform float grainy;  // the light below which there are too few particles for a sharp picture
uniform float stretch;

vec4 shade(vec2 uv) {
    vec3 light = texture(source, uv).rgb;
#ifdef SMOOTHING
    vec3 around = texture(blurred, uv).rgb;
    float level = max(around.r, max(around.g, around.b));
    // A little of the grain stays, as single stars do in a photograph.
    light = mix(light, around, 0.88 * grainy / (grainy + level));
#endif
    float amount = max(light.r, max(light.g, light.b));
    // The asinh stretch of astronomical photographs (Lupton and others, 2004): faint light is kept
    // as it is, and bright light grows as its logarithm.
    float stretched = stretch * amount;
    if (stretched > 0.01) light *= asinh(stretched) / stretched;
#ifdef PILE_UP
    float tone = sqrt(amount / (amount + 3.0));
    light *= texelFetch(palette, ivec2(tone * 255.0 + 0.5, 0), 0).rgb;
#endif
    return vec4(light, 0.0);
}
