// The sky, as two cube maps. All that is in them is a function of direction, so they have no seams.
//
// The nebula's holds light. The stars' holds a catalogue, with at most one star in a texel, from
// which shaders/render/sky.glsl draws each star a pixel wide whatever the picture's size.

// The pole of the band along which gas and stars gather.
#define POLE ((float3)(0.88f, 0.10f, -0.464f))

// Where a point of a face lies on the cube from -1 to 1. It inverts the table for the selection
// of cube map images in the OpenGL specification; faces go +x, -x, +y, -y, +z, -z.
float3 on_cube(uint face, float2 texel, uint side) {
    float2 at = texel * (2.0f / side) - 1.0f;
    switch (face) {
    case 0: return (float3)(1.0f, -at.y, -at.x);
    case 1: return (float3)(-1.0f, -at.y, at.x);
    case 2: return (float3)(at.x, 1.0f, at.y);
    case 3: return (float3)(at.x, -1.0f, -at.y);
    case 4: return (float3)(at.x, -at.y, 1.0f);
    default: return (float3)(-at.x, -at.y, -1.0f);
    }
}

// Gradient noise with a quintic fade (Perlin 2002), mostly between -0.5 and 0.5.
float gradient_noise(float3 point, uint seed) {
    float3 cell = floor(point), within = point - cell;
    float3 fade = within * within * within * (within * (within * 6.0f - 15.0f) + 10.0f);
    uint3 lowest = as_uint3(convert_int3(cell));
    float sum = 0.0f;
    for (uint i = 0; i < 8; i++) {
        uint3 corner = (uint3)(i & 1, i >> 1 & 1, i >> 2), at = lowest + corner;
        uint bits = mix_bits(seed + at.x * 0x8da6b343u + at.y * 0xd8163841u + at.z * 0xcb1ab31fu);
        float3 slope = (float3)(bits & 1023, bits >> 10 & 1023, bits >> 20 & 1023) / 511.5f - 1.0f;
        float3 offset = convert_float3(corner), weight = mix(1.0f - fade, fade, offset);
        sum += weight.x * weight.y * weight.z * dot(slope, within - offset);
    }
    return sum;
}

// Octaves of noise, each on turned axes so that the lattice does not show.
float clouds(float3 point, uint octaves, uint seed) {
    float sum = 0.0f, amplitude = 1.0f;
    for (uint octave = 0; octave < octaves; octave++) {
        sum += amplitude * gradient_noise(point, mix_bits(seed + octave));
        point = 2.03f * (float3)(0.8f * point.y + 0.6f * point.z, 0.8f * point.z - 0.6f * point.y, point.x);
        amplitude *= 0.68f;
    }
    return sum;
}

// 1 along the band, and nearly 0 at its poles.
float band(float3 direction) {
    float height = dot(direction, POLE) / 0.36f;
    return 0.06f + 0.94f * exp(-height * height);
}

// Glowing gas behind lanes of dust, both swirled by more noise.
float3 nebula(float3 direction, uint octaves, uint seed) {
    float3 near = direction * 2.5f;
    float3 swirl = (float3)(clouds(near, 2, seed + 16), clouds(near, 2, seed + 32), clouds(near, 2, seed + 48));
    float gas = clouds(direction * 4.0f + swirl * 0.35f, octaves, seed + 64);
    float dust = clouds(direction * 6.0f + swirl * 0.5f, octaves, seed + 80);
    float glow = band(direction + swirl * 0.25f) * exp(1.8f * gas);

    const float3 teal = (float3)(0.10f, 0.42f, 0.80f), violet = (float3)(0.62f, 0.17f, 0.72f);
    const float3 amber = (float3)(1.0f, 0.55f, 0.36f), reddening = (float3)(2.0f, 2.3f, 2.5f);
    float3 hue = mix(teal, violet, smoothstep(-0.3f, 0.3f, swirl.x + 0.4f * gas));
    float3 light = 0.06f * glow * hue + 0.016f * glow * glow * amber;
    return light * exp(-reddening * smoothstep(0.0f, 0.7f, dust));
}

kernel void sky_nebula(TARGET target, uint face, uint side, uint seed) {
    uint index = get_global_id(0);
    if (index >= side * side) return;
    int4 place = (int4)(index % side, index / side, 0, 0);
    float3 direction = normalize(on_cube(face, convert_float2(place.xy) + 0.5f, side));
    // The finest octave is about two texels wide.
    uint octaves = max(31 - (int)clz(side) - 2, 1);
    float3 light = nebula(direction, octaves, mix_bits(seed));
    store_halves(target, place, face * side * side + index, (float4)(light, 1.0f));
}

// A texel is a star's direction times its brightness, then its warmth from 0 to 1; or all zeros.
kernel void sky_stars(TARGET target, uint face, uint side, uint seed) {
    uint index = get_global_id(0);
    if (index >= side * side) return;
    int4 place = (int4)(index % side, index / side, 0, 0);
    uint sequence = random_start(seed, face, index);
    // It keeps clear of the texel's edges, where its light would be cut off.
    float3 chance = random_in_cube(&sequence);
    float3 point = on_cube(face, convert_float2(place.xy) + 0.5f + 0.7f * chance.xy, side);
    float closeness = rsqrt(dot(point, point));
    float3 direction = point * closeness;
    // A texel's solid angle falls with the cube of its distance.
    float crowding = (0.3f + 0.7f * band(direction)) * closeness * closeness * closeness;
    // Stars spread evenly through space number 1 / b^1.5 above a brightness b. A flatter law
    // leaves more of the bright ones.
    float brightness = 0.06f / (random_unit(&sequence) + 0.003f);
    float4 star = (float4)(direction * brightness, random_unit(&sequence));
    store_floats(target, place, face * side * side + index, chance.z + 0.5f < crowding ? star : (float4)(0.0f));
}
