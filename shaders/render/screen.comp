// The same as screen.frag, as a compute shader, which has to do its own blending.
layout(local_size_x = 16, local_size_y = 16) in;
#ifdef PACKED_TARGET
layout(r11f_g11f_b10f) uniform image2D target;
#else
layout(rgba16f) uniform image2D target;
#endif
uniform vec2 blend_factors;  // of the new colour and of the old

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy), size = imageSize(target);
    if (any(greaterThanEqual(pixel, size))) return;
    vec4 color = blend_factors.x * shade((vec2(pixel) + 0.5) / vec2(size));
    if (blend_factors.y != 0.0) color += blend_factors.y * imageLoad(target, pixel);
    imageStore(target, pixel, color);
}
