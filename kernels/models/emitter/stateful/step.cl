// Moves and draws the particles of one pool. As in physics/stream/fused.cl, one pass can do both.

enum { STEP = 1, SPLAT = 2 };

// Where a particle met a surface, given its state before and after the move. It flew at its old
// velocity until then, and at its new one afterwards, which fixes the time of the hit.
float3 place_of_hit(Body before, Body after, float dt) {
    float3 change = before.velocity - after.velocity;
    float time = dot(after.position - before.position - after.velocity * dt, change) / dot(change, change);
    // Stopping just short keeps its children on this side of the surface.
    return before.position + before.velocity * (0.99f * fmin(fmax(time, 0.0f), dt));
}

void step_particle(Particle *it, uint index, const Params *params, const Emitter *emitter, WORLD_PARAMETERS) {
    if (it->status & JUST_DIED) {
        it->status = 0;
        return;
    }
    it->status = (it->status & ~JUST_HIT) + 1;
    if (age_of(*it) <= 0) {
        if ((it->status & SHOWN_MASK) != SHOWN_MASK) it->status += SHOWN_ONE;
        return;
    }
    float dt = params->gravity_dt.w;
    step_velocity(&it->body, params, WORLD_ARGUMENTS);
    Body before = it->body;
    step_position(&it->body, dt, WORLD_ARGUMENTS);
#if SOLIDS || COLLIDERS
    if (any(it->body.velocity != before.velocity)) {
        if (!(it->status & HAS_HIT)) it->status |= HAS_HIT | JUST_HIT;
        if (emitter->dies_on_hit) {
            it->status |= JUST_DIED;
            it->body.position = place_of_hit(before, it->body, dt);
        }
    }
#else
    (void)before;
#endif
    if ((float)age_of(*it) >= life_of(*it, index, params, emitter)) it->status |= JUST_DIED;
}

// Does the tasks, which are constants in each kernel, for this work group's share of the span.
static inline __attribute__((always_inline))
void sweep(int tasks, global uint4 *pool, Span span, const Params *params, const Emitter *emitter,
           WORLD_PARAMETERS, Accumulator *accumulator, const Projection *projection) {
    uint group = get_local_size(0);
    uint index = span.begin + get_group_id(0) * group * span.rounds + get_local_id(0);
    for (uint round = 0; round < span.rounds && index < span.end; round++, index += group) {
        Particle it = load_particle(pool, emitter->plane, index);
        if (it.status == 0) continue;
        if (tasks & STEP) {
            step_particle(&it, index, params, emitter, WORLD_ARGUMENTS);
            store_particle(pool, emitter->plane, index, it);
        }
        if (tasks & SPLAT) {
            Body body = visible_body(it);
            Appearance appearance = appearance_of(it, index, params, emitter);
            paint(accumulator, projection, body, appearance, emitted_light(accumulator, projection, body, appearance));
        }
    }
}

kernel void pool_clear(global uint4 *pool, uint plane) {
    uint index = get_global_id(0);
    Particle empty = {{(float3)(0.0f), (float3)(0.0f)}, 0, 0};
    if (index < plane) store_particle(pool, plane, index, empty);
}

kernel void pool_step(global uint4 *pool, Params params, Emitter emitter, WORLD_PARAMETERS, Span span) {
    sweep(STEP, pool, span, &params, &emitter, WORLD_ARGUMENTS, 0, 0);
}

kernel void pool_splat(global uint4 *pool, Params params, Emitter emitter, WORLD_PARAMETERS, Span span,
                       Projection projection, global const float4 *restrict palette, global uint *counters,
                       global const float4 *restrict occlusion) {
    local Cache cache;
    Accumulator accumulator = begin_splatting(&cache, palette, counters, occlusion, &projection);
    sweep(SPLAT, pool, span, &params, &emitter, WORLD_ARGUMENTS, &accumulator, &projection);
    end_splatting(&accumulator);
}

kernel void pool_step_splat(global uint4 *pool, Params params, Emitter emitter, WORLD_PARAMETERS, Span span,
                            Projection projection, global const float4 *restrict palette, global uint *counters,
                            global const float4 *restrict occlusion) {
    local Cache cache;
    Accumulator accumulator = begin_splatting(&cache, palette, counters, occlusion, &projection);
    sweep(STEP | SPLAT, pool, span, &params, &emitter, WORLD_ARGUMENTS, &accumulator, &projection);
    end_splatting(&accumulator);
}

// Here the span is of places among the vertices.
kernel void pool_publish(global const uint4 *pool, Params params, Emitter emitter, WORLD_PARAMETERS, Span span,
                         global Vertex *vertices) {
    uint place = span.begin + get_global_id(0), index = place + span.to_index;
    if (place >= span.end) return;
    Particle it = load_particle(pool, emitter.plane, index);
    publish(&vertices[place], visible_body(it), appearance_of(it, index, &params, &emitter));
}
