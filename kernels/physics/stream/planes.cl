// Compact particle state: WORDS planes, each holding one 32-bit word of every particle, so that a
// work item moves four particles with 16-byte accesses.
//
//     WORDS = 6            position and velocity as floats     24 bytes
//     WORDS = 3            position alone, for a flow          12 bytes
//     WORDS = 3, PACKED    both, in 16 bits an axis            12 bytes

// The layouts of those in src/physics/stream/packing.rs, which explains the numbers.
typedef struct { float4 bias_quantum, offset_inverse; } Scale;
typedef struct { Scale position, velocity; } Packing;

// A float of 2^23 or a little more holds a whole number in its low bits. So multiplications and
// additions can do the rounding and converting, and they are several times faster than conversions.
#define WHOLE 8388608.0f
#define WHOLE_BITS 0x4b000000u

// The number to store, plus WHOLE. What is out of reach stays at the edge.
float3 quantize(float3 value, Scale scale) {
    float3 share = fma(value, (float3)(scale.offset_inverse.w), scale.offset_inverse.xyz);
    return fma(clamp(share, 0.0f, 1.0f), (float3)(65535.0f), (float3)(WHOLE));
}

float3 dequantize(float3 whole, Scale scale) {
    return fma(whole, (float3)(scale.bias_quantum.w), scale.bias_quantum.xyz);
}

float3 unpack(uint3 stored, Scale scale) {
    return dequantize(as_float3(stored | WHOLE_BITS), scale);
}

uint3 pack(float3 value, Scale scale) {
    return as_uint3(quantize(value, scale)) & 0xffffu;
}

// What storing a particle and loading it again would give.
Body as_stored(Body body, const Packing *packing) {
    if (PACKED) {
        body.position = dequantize(quantize(body.position, packing->position), packing->position);
        body.velocity = dequantize(quantize(body.velocity, packing->velocity), packing->velocity);
    } else if (WORDS == 3) {
        body.velocity = (float3)(0.0f);
    }
    return body;
}

Body decode(uint3 first, uint3 second, const Packing *packing) {
    Body body = {as_float3(first), as_float3(second)};
    if (PACKED) {
        body.position = unpack(first & 0xffffu, packing->position);
        body.velocity = unpack(first >> 16, packing->velocity);
    }
    return body;
}

void encode(Body body, uint3 *first, uint3 *second, const Packing *packing) {
    *first = as_uint3(body.position);
    *second = as_uint3(body.velocity);
    if (PACKED) *first = pack(body.position, packing->position) | pack(body.velocity, packing->velocity) << 16;
}

// Stores one particle. `plane` is a plane's length in fours.
void store_body(global uint *state, size_t plane, uint place, Body body, const Packing *packing) {
    uint3 first, second;
    encode(body, &first, &second, packing);
    uint words[6] = {first.x, first.y, first.z, second.x, second.y, second.z};
    for (size_t i = 0; i < WORDS; i++) state[i * 4 * plane + place] = words[i];
}

// Four particles' words.
typedef struct { uint3 first[4], second[4]; } FourWords;

void load_planes(uint3 *words, global const uint4 *at, size_t plane) {
    uint4 x = at[0], y = at[plane], z = at[2 * plane];
    words[0] = (uint3)(x.s0, y.s0, z.s0);
    words[1] = (uint3)(x.s1, y.s1, z.s1);
    words[2] = (uint3)(x.s2, y.s2, z.s2);
    words[3] = (uint3)(x.s3, y.s3, z.s3);
}

void store_planes(const uint3 *words, global uint4 *at, size_t plane) {
    at[0] = (uint4)(words[0].x, words[1].x, words[2].x, words[3].x);
    at[plane] = (uint4)(words[0].y, words[1].y, words[2].y, words[3].y);
    at[2 * plane] = (uint4)(words[0].z, words[1].z, words[2].z, words[3].z);
}

void load_four(FourWords *words, global const uint4 *at, size_t plane) {
    load_planes(words->first, at, plane);
    if (WORDS == 6) {
        load_planes(words->second, at + 3 * plane, plane);
    } else {
        words->second[0] = words->second[1] = words->second[2] = words->second[3] = (uint3)(0);
    }
}

void store_four(const FourWords *words, global uint4 *at, size_t plane) {
    store_planes(words->first, at, plane);
    if (WORDS == 6) store_planes(words->second, at + 3 * plane, plane);
}
