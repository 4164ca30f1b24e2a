// Births on the stateful path. Which slot a particle takes follows from the clock and from the order
// of its parents, and never from an atomic counter, so every run is the same.

// What a newborn is placed relative to: its parent, or else the world.
typedef struct {
    Body body;
    float3 tint;
    float3 up;
} Origin;

Origin world_origin(void) {
    Origin origin = {{(float3)(0.0f), (float3)(0.0f)}, (float3)(1.0f), (float3)(0.0f, 0.0f, 1.0f)};
    return origin;
}

// A parent as it was drawn `steps_ago`.
Origin parent_origin(Particle parent, float steps_ago, float dt) {
    Origin origin = world_origin();
    origin.body = visible_body(parent);
    origin.body.position -= origin.body.velocity * (steps_ago * dt);
    origin.tint = tint_of(parent).xyz;
    return origin;
}

// Turns a vector as z is turned to `up`, with the basis of Duff and others (2017).
float3 stand_along(float3 up, float3 vector) {
    float side = copysign(1.0f, up.z), a = -1.0f / (side + up.z), b = up.x * up.y * a;
    return (float3)(1.0f + side * up.x * up.x * a, side * b, -side * up.x) * vector.x
         + (float3)(b, side + up.y * up.y * a, -up.y) * vector.y + up * vector.z;
}

float3 from_shape(const Emitter *emitter, float3 vector) {
    return emitter->x_axis_hold.xyz * vector.x + emitter->y_axis_sweep.xyz * vector.y + emitter->z_axis_scale.xyz * vector.z;
}

// The steps for which a newborn is held. The edge that sweeps across the shape is wavy and frayed.
int held_steps(const Emitter *emitter, float3 in_shape, float random) {
    float3 p = (in_shape - (float3)(emitter->position_left.w, 0.0f, 0.0f)) * emitter->velocity_across.w;
    float across = p.y + p.z;
    float wave = sinpi(23.0f * across + 2.0f * sinpi(9.0f * p.x)) + sinpi(37.0f * p.x - 2.0f * sinpi(13.0f * across));
    float order = 0.8f * clamp(p.x, 0.0f, 1.0f) + 0.02f * (2.0f + wave) + 0.12f * random;
    return (int)(emitter->x_axis_hold.w + emitter->y_axis_sweep.w * order);
}

// The particles of a cohort are born together, and `step` is the step's number. `lag` is how late in
// the step this one is born, from 0 to 1.
Particle give_birth(uint index, uint within, uint cohort, uint step, float lag, Origin origin,
                    const Params *params, const Emitter *emitter, SOURCE_PARAMETERS) {
    GroupOfFour birth = {cohort, step, 0, false, 0, lag};
    Newborn newborn = in_shape(index, within, birth, params, emitter, SOURCE_ARGUMENTS);
    uint burst = random_start(~params->seed, cohort, step), own = random_start(~params->seed, step, ~index);
    float3 offset = from_shape(emitter, newborn.body.position * emitter->z_axis_scale.w)
                  + emitter->position_left.xyz + random_in_cube(&burst) * emitter->scatter_cosine.xyz;
    float3 velocity = from_shape(emitter, newborn.body.velocity) + emitter->velocity_across.xyz;

    Particle it;
    it.body.position = origin.body.position + stand_along(origin.up, offset);
    it.body.velocity = origin.body.velocity * emitter->inherit_velocity + stand_along(origin.up, velocity);
    float3 tint = model_appearance(&it.body, index, birth, params).tint * newborn.tint;
    it.tint = pack_tint(tint * mix((float3)(1.0f), origin.tint, emitter->inherit_color), lag);
    // What is there from the very start does not fade in.
    it.status = IS_ALIVE | (step == 0 ? SHOWN_MASK : 0)
              | (uint)(AGE_ZERO - held_steps(emitter, newborn.body.position, random_unit(&own)));
    return it;
}

// A random point of the part at `place`, where the numbers up to 2^32 are cut into `parts`.
uint stratified(uint place, uint parts, uint random) {
    return (uint)(upsample(place, random) / parts);
}

// Where a part begins, when `slots` are cut into `parts`.
ulong first_slot(ulong part, uint slots, uint parts) {
    return (part * slots + parts - 1) / parts;
}

// An emitter with no parent: the host knows which slots are due. If `period` is not 0, this is the
// launch, and each particle starts with the age that it would have if it had been born last period.
kernel void births_by_clock(global uint4 *pool, Params params, Emitter emitter, SOURCE_PARAMETERS, uint step,
                            uint begin, uint end, uint cohort, uint period) {
    uint index = begin + get_global_id(0), random = random_start(params.seed, ~step, index);
    if (index >= end) return;
    uint within = period > 0 ? random : stratified(index - begin, end - begin, random);
    Particle it = give_birth(index, within, cohort, step, unit_interval(mix_bits(random)), world_origin(),
                             &params, &emitter, SOURCE_ARGUMENTS);
    if (period > 0) it.status += (period - (uint)((ulong)index * period / end)) % period;
    if (age_of(it) >= params.life_steps) it.status = 0;
    store_particle(pool, emitter.plane, index, it);
}

// Children along a path. Each of the parent's slots owns a run of these, and goes round that run
// once in a child's `period`, of which `tick` steps have passed. It has `items` work items.
kernel void births_on_path(global uint4 *pool, Params params, Emitter emitter, SOURCE_PARAMETERS, uint step,
                           global const uint4 *parents, Emitter parents_emitter, uint tick, uint period, uint items) {
    uint slot = get_global_id(0) / items;
    if (slot >= parents_emitter.slots) return;
    Particle parent = load_particle(parents, parents_emitter.plane, slot);
    if (parent.status == 0 || age_of(parent) <= 0) return;
    ulong first = first_slot(slot, emitter.slots, parents_emitter.slots);
    ulong run = first_slot(slot + 1, emitter.slots, parents_emitter.slots) - first;
    // Child k of the run is due when (time * run + phase) / period reaches k + 1.
    ulong before = tick * run + mix_bits(slot ^ params.seed) % period, k = before / period + get_global_id(0) % items;
    if (k >= (before + run) / period) return;
    float lag = (float)((k + 1) * period - before) / (float)run;
    // A parent that was born in this step has not been on its way for all of it.
    float parent_lag = tint_of(parent).w;
    if (age_of(parent) == 1 && lag < parent_lag) return;

    uint index = (uint)(first + k);
    Origin origin = parent_origin(parent, parent_lag + 1.0f - lag, params.gravity_dt.w);
    Particle it = give_birth(index, random_start(params.seed, ~step, index), slot, step, lag, origin, &params,
                             &emitter, SOURCE_ARGUMENTS);
    store_particle(pool, emitter.plane, index, it);
}

// Children at a death or a collision. The pool is a ring of broods, and each event takes the next
// one. The host runs mark_events, a scan of the marks, list_events, and then births_on_event.
typedef struct { uint next, first, events; } Ring;

kernel void mark_events(global const uint4 *parents, uint count, uint flag, global uint *marks) {
    uint slot = get_global_id(0);
    if (slot < count) marks[slot] = (parents[slot].w & flag) != 0;
}

// Lists the parents in the order of their slots. Those for which the ring has no room are left out.
kernel void list_events(global const uint4 *parents, uint count, uint flag, global const uint *ranks,
                        uint broods, global uint *list, global Ring *ring) {
    uint slot = get_global_id(0);
    if (slot >= count) return;
    bool has_event = (parents[slot].w & flag) != 0;
    if (has_event && ranks[slot] < broods) list[ranks[slot]] = slot;
    if (slot == count - 1) {
        ring->first = ring->next % broods;
        ring->events = min(ranks[slot] + has_event, broods);
        ring->next = (ring->first + ring->events) % broods;
    }
}

// The normal of the nearest solid or collider.
float3 nearest_normal(float3 position, WORLD_PARAMETERS) {
    Surface nearest = {(float3)(0.0f, 0.0f, 1.0f), MAXFLOAT};
#if SOLIDS
    nearest = nearest_surface(solids, grids, position);
#endif
    for (int i = 0; i < COLLIDERS; i++) {
        Surface surface = collider_surface(position, world->colliders[i]);
        if (surface.distance < nearest.distance) nearest = surface;
    }
    return nearest.normal;
}

kernel void births_on_event(global uint4 *pool, Params params, Emitter emitter, SOURCE_PARAMETERS, uint step,
                            global const uint4 *parents, Emitter parents_emitter, uint flag, uint broods,
                            global const uint *list, global const Ring *ring, WORLD_PARAMETERS) {
    // Broods and slots are counted on past the end of the ring.
    ulong begin = first_slot(ring->first, emitter.slots, broods);
    ulong end = first_slot(ring->first + ring->events, emitter.slots, broods);
    for (ulong slot = begin + get_global_id(0); slot < end; slot += get_global_size(0)) {
        uint brood = (uint)(slot * broods / emitter.slots), index = (uint)(slot % emitter.slots);
        ulong first = first_slot(brood, emitter.slots, broods);
        uint size = (uint)(first_slot(brood + 1, emitter.slots, broods) - first);

        Particle parent = load_particle(parents, parents_emitter.plane, list[brood - ring->first]);
        // One that has hit something may not be traced back, which could lead into the solid.
        Origin origin = parent_origin(parent, parent.status & HAS_HIT ? 0.0f : tint_of(parent).w, params.gravity_dt.w);
        if (flag == JUST_HIT) origin.up = nearest_normal(origin.body.position, WORLD_ARGUMENTS);
        uint random = random_start(params.seed, ~step, index);
        Particle it = give_birth(index, stratified((uint)(slot - first), size, random), brood % broods, step,
                                 unit_interval(mix_bits(random)), origin, &params, &emitter, SOURCE_ARGUMENTS);
        store_particle(pool, emitter.plane, index, it);
    }
}
