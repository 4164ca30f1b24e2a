// Where in its emitter's shape a particle is born, before the shape is turned and placed.

// A piece of text, an image, a mesh or a particle file: a square, a triangle or a point. It has the
// layout of the one in src/models/emitter/stateful/sources.rs.
typedef struct {
    float corner[3], along[3], across[3];
    uint tints[3];  // at the corner, and at the ends of the two sides
} Patch;

// The patches lie along a Z-order curve, so that neighbours in memory are born side by side. Each
// has a share of the numbers up to 2^32, in proportion to its weight. `starts` has where that begins.
#define SOURCE_PARAMETERS global const Patch *patches, global const uint *starts
#define SOURCE_ARGUMENTS patches, starts

typedef struct {
    Body body;
    float3 tint;
} Newborn;

float3 patch_tint(global const Patch *patch, int corner) {
    return convert_float3(as_uchar4(patch->tints[corner]).xyz) * (1.0f / 255.0f);
}

// The velocity is a unit vector outwards: a mesh's normal, or else away from the centre.
Newborn on_patches(uint within, uint *random, bool are_triangles, uint count, SOURCE_PARAMETERS) {
    uint low = 0;
    for (uint high = count; high - low > 1;) {
        uint middle = (low + high) / 2;
        if (starts[middle] <= within) low = middle; else high = middle;
    }
    global const Patch *patch = patches + low;
    uint last = low + 1 < count ? starts[low + 1] - 1 : 0xffffffffu;
    float u = ((float)(within - starts[low]) + 0.5f) / ((float)(last - starts[low]) + 1.0f);
    float v = random_unit(random);
    // This maps the unit square evenly onto a triangle (Turk 1990).
    float2 share = are_triangles ? sqrt(u) * (float2)(1.0f - v, v) : (float2)(u, v);
    float3 along = vload3(0, patch->along), across = vload3(0, patch->across), first = patch_tint(patch, 0);
    Newborn it;
    it.body.position = vload3(0, patch->corner) + along * share.x + across * share.y;
    it.body.velocity = normalize(are_triangles ? cross(along, across) : it.body.position);
    it.tint = first + (patch_tint(patch, 1) - first) * share.x + (patch_tint(patch, 2) - first) * share.y;
    return it;
}

// `within` is the particle's place among those that are born with it, as a fraction of 2^32.
// The params have no position, velocity or scatter, which must not turn with the shape.
Newborn in_shape(uint index, uint within, GroupOfFour birth, const Params *params, const Emitter *emitter,
                 SOURCE_PARAMETERS) {
    // Steps of the golden ratio across the band spread even a few particles evenly.
    uint twist = random_start(params->seed, birth.births, ~birth.cohort);
    Place place;
    place.turn = unit_interval(within * params->bands + twist);
    place.depth = ((float)mul_hi(within, params->bands) + unit_interval(index * 0x9e3779b9u + mix_bits(twist))) / params->bands;
    Newborn it;
    it.tint = (float3)(1.0f);
    if (params->shape <= BOX) {
        it.body = start_at(place, index, birth, params);
        return it;
    }
    uint random = random_start(params->seed, index, birth.births);
    if (params->shape == CONE) {
        float inner = params->position_inner_radius.w, outer = params->size_radius.w;
        float turn = params->ribbons > 0.0f ? gather_into_ribbons(place, birth, params) : place.turn;
        // A hollow base gives a hollow cone.
        float area = mix(outer > 0.0f ? inner * inner / (outer * outer) : 0.0f, 1.0f, place.depth);
        it.body.position = on_sphere(turn, 0.5f) * (outer * sqrt(area));
        it.body.velocity = on_sphere(turn, 0.5f + 0.5f * mix(1.0f, emitter->scatter_cosine.w, area));
    } else if (params->shape == LINE) {
        it.body.position = (float3)(unit_interval(within) - 0.5f, 0.0f, 0.0f);
        it.body.velocity = on_sphere(random_unit(&random), 0.5f).zxy;
    } else {
        it = on_patches(within, &random, params->shape == MESH, emitter->patches, SOURCE_ARGUMENTS);
    }
    it.body.velocity = it.body.velocity * params->velocity_blast.w + random_in_ball(&random) * params->scatter_spread.w;
    return it;
}
