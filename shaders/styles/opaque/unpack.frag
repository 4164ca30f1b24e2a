// Draws the image that `raster_shade` in kernels/styles/opaque/shade.cl has made, with its depth.
out vec4 color;
uniform usampler2D image;

void main() {
    uvec4 halves = texelFetch(image, ivec2(gl_FragCoord.xy), 0);
    uint light = halves.x | halves.y << 16;
    gl_FragDepth = uintBitsToFloat(halves.z | halves.w << 16);
    uvec3 steps = uvec3(light, light >> 9, light >> 18) & 511u;
    color = vec4(vec3(steps) * exp2(float(light >> 27) - 24.0), 1.0);
}
