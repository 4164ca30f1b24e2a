// Reading and writing a shared texture that is staged in a buffer. See texels_image.cl.

#define SOURCE global const uchar4 *
#define TARGET global uchar4 *

int4 load_bytes(SOURCE source, int4 place, uint index) {
    return convert_int4(source[index]);
}

void store_bytes(TARGET target, int4 place, uint index, int4 value) {
    target[index] = convert_uchar4(value);
}

void store_halves(TARGET target, int4 place, uint index, float4 value) {
    vstore_half4(value, index, (global half *)target);
}

void store_floats(TARGET target, int4 place, uint index, float4 value) {
    ((global float4 *)target)[index] = value;
}
