// Randomness is a hash of the seed, the particle and the step, so that nothing is stored and
// every run repeats. The constants are those of Chris Wellons's "lowbias32" mixer.
uint mix_bits(uint x) {
    x = (x ^ (x >> 16)) * 0x7feb352du;
    x = (x ^ (x >> 15)) * 0x846ca68bu;
    return x ^ (x >> 16);
}

// The start of a sequence of numbers that depends on three others.
uint random_start(uint seed, uint first, uint second) {
    return mix_bits(mix_bits(mix_bits(seed) + first) + second);
}

// The top 24 bits as a number in [0, 1).
float unit_interval(uint bits) {
    return (float)(bits >> 8) * 0x1p-24f;
}

float random_unit(uint *sequence) {
    *sequence += 0x9e3779b9u;
    return unit_interval(mix_bits(*sequence));
}

// Uniform in a cube of side 1 about the origin.
float3 random_in_cube(uint *sequence) {
    float x = random_unit(sequence);
    float y = random_unit(sequence);
    float z = random_unit(sequence);
    return (float3)(x, y, z) - 0.5f;
}

// Maps the unit square evenly onto the unit sphere (Archimedes' cylinder).
float3 on_sphere(float turn, float height) {
    float z = 2.0f * height - 1.0f;
    float radius = sqrt(fmax(1.0f - z * z, 0.0f));
    return (float3)(radius * cospi(2.0f * turn), radius * sinpi(2.0f * turn), z);
}

// Uniform in the unit ball.
float3 random_in_ball(uint *sequence) {
    float3 u = random_in_cube(sequence) + 0.5f;
    return on_sphere(u.x, u.y) * cbrt(u.z);
}
