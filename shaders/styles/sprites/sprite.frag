// A sprite's colour, multiplied by its opacity. With OCCLUSION it gives instead what the sprite hides
// of the light that is added later: see `visibility` in kernels/splat/splat.cl.
flat in vec4 tone;
flat in float softness;
flat in float next_share;
in vec4 places;
in float depth;
out vec4 color;
uniform sampler2D atlas;
#ifdef OPAQUE
uniform sampler2D opaque_depths;
#endif

void main() {
    color = tone * mix(texture(atlas, places.xy), texture(atlas, places.zw), next_share);
#ifdef OPAQUE
    // It fades out as it nears a surface, which would otherwise cut it along a hard line.
    float gap = depth_from_stored(texelFetch(opaque_depths, ivec2(gl_FragCoord.xy), 0).r) - depth;
    float margin = 0.003 * apparent_depth(depth);
    color *= clamp((gap + margin) / (softness + 0.5 * margin), 0.0, 1.0);
#endif
#ifdef OCCLUSION
    if (color.a < 0.01) discard;
    color = vec4(1e30, depth, -depth, 1.0 - color.a);
#endif
}
