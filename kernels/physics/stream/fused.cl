// The fast design: particles stay in compact planes that OpenGL never sees, and one pass both
// steps each particle and adds its light to an image. It moves each byte of state once each way.

// PLAIN says that the pointer is at rest, and that colour follows neither speed nor curves over life.
enum { STEP = 1, SPLAT = 2, EARLIER_STEP = 4, PLAIN = 8 };

#if SOLIDS && defined(cl_intel_subgroups)
#define FOR_EACH_OF_FOUR KEEP_ROLLED for (uint i = 0; i < 4; i++)
#else
#define FOR_EACH_OF_FOUR _Pragma("unroll") for (uint i = 0; i < 4; i++)
#endif

// What one step needs. A pass may take two.
typedef struct {
    Params params;
    Packing packing;
} StepInputs;

// Does the tasks for this work group's share of the span, which begins on a whole group of four.
// The tasks are constants in each kernel. Births are not among them: their long code would take
// registers from every work item, so the host first runs planes_start on the few that are due.
//
// Each stage handles all four particles before the next begins, so their arithmetic overlaps.
// The last group of four may be short. Its padding is moved like the rest, but not drawn.
static inline __attribute__((always_inline))
void sweep(int tasks, global uint4 *state, Span span, StepInputs earlier, StepInputs own,
           WORLD_PARAMETERS, Accumulator *accumulator, Projection *projection) {
    if (tasks & PLAIN) {
        own.params.pointer.pull = own.params.pointer.swirl = 0.0f;
        earlier.params.pointer.pull = earlier.params.pointer.swirl = 0.0f;
        projection->tone_per_speed = 0.0f;
        projection->has_life_curves = 0;
    }
    uint group = get_local_size(0);
    uint first = span.begin + 4 * (get_group_id(0) * group * span.rounds + get_local_id(0));
    for (uint round = 0; round < span.rounds && first < span.end; round++, first += 4 * group) {
        uint index = (first + span.to_index) & ~3u;
        GroupOfFour four = model_group_of_four(index, &own.params);
        FourWords words;
        load_four(&words, state + first / 4, span.plane);
        Body bodies[4];
        FOR_EACH_OF_FOUR bodies[i] = decode(words.first[i], words.second[i], &own.packing);

        // Those born in the later step have already been given their start.
        if (tasks & EARLIER_STEP && !model_is_due(four)) {
            GroupOfFour before = model_group_of_four(index, &earlier.params);
            FOR_EACH_OF_FOUR model_step(&bodies[i], before, &earlier.params, WORLD_ARGUMENTS);
            FOR_EACH_OF_FOUR bodies[i] = as_stored(bodies[i], &earlier.packing);
        }
        if (tasks & STEP) {
            FOR_EACH_OF_FOUR model_step(&bodies[i], four, &own.params, WORLD_ARGUMENTS);
            FOR_EACH_OF_FOUR encode(bodies[i], &words.first[i], &words.second[i], &own.packing);
            store_four(&words, state + first / 4, span.plane);
        }
        if (tasks & SPLAT) {
            float3 color_counts;
            bool shares_color = FOURS_LOOK_ALIKE && projection->tone_per_speed == 0.0f;
            FOR_EACH_OF_FOUR {
                if (i > 0 && first + i >= span.end) break;
                Appearance appearance = model_appearance(&bodies[i], index | i, four, &own.params);
                if (i == 0 || !shares_color) color_counts = emitted_light(accumulator, projection, bodies[i], appearance);
                paint(accumulator, projection, bodies[i], appearance, color_counts);
            }
        }
    }
}

#define STATE_PARAMETERS global uint4 *state, Span span, Params params, WORLD_PARAMETERS, Packing packing
#define IMAGE_PARAMETERS \
    Projection projection, global const float4 *restrict palette, global uint *counters, \
    global const float4 *restrict occlusion
#define SWEEP_AND_SPLAT(tasks, earlier)                                                            \
    local Cache cache;                                                                             \
    Accumulator accumulator = begin_splatting(&cache, palette, counters, occlusion, &projection);  \
    StepInputs own = {params, packing};                                                            \
    sweep(tasks | SPLAT, state, span, earlier, own, WORLD_ARGUMENTS, &accumulator, &projection);   \
    end_splatting(&accumulator)

kernel void planes_step(STATE_PARAMETERS) {
    StepInputs own = {params, packing};
    sweep(STEP, state, span, own, own, WORLD_ARGUMENTS, 0, 0);
}

kernel void planes_splat(STATE_PARAMETERS, IMAGE_PARAMETERS) {
    SWEEP_AND_SPLAT(0, own);
}

kernel void planes_step_splat(STATE_PARAMETERS, IMAGE_PARAMETERS) {
    SWEEP_AND_SPLAT(STEP, own);
}

kernel void planes_plain_step_splat(STATE_PARAMETERS, IMAGE_PARAMETERS) {
    SWEEP_AND_SPLAT(PLAIN | STEP, own);
}

// Two steps in one pass through memory, with the same result as one after the other.
kernel void planes_two_steps_splat(STATE_PARAMETERS, Params earlier_params, Packing earlier_packing,
                                   IMAGE_PARAMETERS) {
    StepInputs earlier = {earlier_params, earlier_packing};
    SWEEP_AND_SPLAT(PLAIN | EARLIER_STEP | STEP, earlier);
}

// The rest take one particle a work item.

kernel void planes_start(global uint *state, Span span, Params params, WORLD_PARAMETERS,
                         Packing packing) {
    uint place = span.begin + get_global_id(0), index = place + span.to_index;
    if (place >= span.end) return;
    store_body(state, span.plane, place, model_start(index, model_group_of_four(index, &params), &params), &packing);
}

// `vertices` holds just the span's particles, here and in planes_export.
kernel void planes_import(global uint *state, Span span, Params params, WORLD_PARAMETERS,
                          Packing packing, global const Vertex *vertices) {
    uint place = span.begin + get_global_id(0);
    if (place >= span.end) return;
    store_body(state, span.plane, place, body_of(&vertices[get_global_id(0)]), &packing);
}

kernel void planes_export(global const uint *state, Span span, Params params, WORLD_PARAMETERS,
                          Packing packing, global Vertex *vertices) {
    uint place = span.begin + get_global_id(0);
    if (place >= span.end) return;
    uint words[6] = {0};
    for (size_t i = 0; i < WORDS; i++) words[i] = state[i * 4 * span.plane + place];
    Body body = decode(vload3(0, words), vload3(1, words), &packing);
    uint index = place + span.to_index;
    Appearance appearance = model_appearance(&body, index, model_group_of_four(index, &params), &params);
    publish(&vertices[get_global_id(0)], body, appearance);
}
