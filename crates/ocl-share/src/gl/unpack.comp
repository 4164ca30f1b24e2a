#version 450 core
// Copies tightly packed texels into a texture. It sees them as words, so that no bit changes.
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) writeonly uniform uimage2D target;
layout(std430) readonly buffer Carrier { uint words[]; };
uniform uint words_per_texel;

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy, size = uvec2(imageSize(target));
    if (any(greaterThanEqual(pixel, size))) return;
    uint first = (pixel.y * size.x + pixel.x) * words_per_texel;
    uvec4 at = first + min(uvec4(0, 1, 2, 3), words_per_texel - 1);
    imageStore(target, ivec2(pixel), uvec4(words[at.x], words[at.y], words[at.z], words[at.w]));
}
