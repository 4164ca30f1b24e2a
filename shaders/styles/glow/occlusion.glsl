// The share of a particle's light that reaches the eye through this pixel. `visibility` in
// kernels/splat/splat.cl explains it.
#ifdef OCCLUDED
uniform sampler2D occlusion;
flat in float depth;

float visibility() {
    vec4 hiding = texelFetch(occlusion, ivec2(gl_FragCoord.xy), 0);
    float in_front = clamp((hiding.x - depth) / (0.003 * apparent_depth(depth)) + 1.0, 0.0, 1.0);
    float thickness = max(-hiding.z - hiding.y, 1e-6 * apparent_depth(depth));
    float into_smoke = clamp((depth - hiding.y) / thickness, 0.0, 1.0);
    return in_front * (1.0 - (1.0 - hiding.w) * into_smoke);
}
#else
float visibility() { return 1.0; }
#endif
