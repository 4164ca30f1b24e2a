// Reading and writing a shared 2D texture, or a face of a cube map, as an OpenCL image.
// texels_buffer.cl has the same functions for a device without images, so a kernel names each
// texel both ways: by its place, and by its index among tightly packed rows.

#define SOURCE read_only image2d_t
#define TARGET write_only image2d_t

constant sampler_t EXACT = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

int4 load_bytes(SOURCE source, int4 place, uint index) {
    return convert_int4(read_imagef(source, EXACT, place.xy) * 255.0f + 0.5f);
}

void store_bytes(TARGET target, int4 place, uint index, int4 value) {
    write_imagef(target, place.xy, convert_float4(value) * (1.0f / 255.0f));
}

void store_halves(TARGET target, int4 place, uint index, float4 value) {
    write_imagef(target, place.xy, value);
}

void store_floats(TARGET target, int4 place, uint index, float4 value) {
    write_imagef(target, place.xy, value);
}
