// What a stream's model works on. A model (emitter.cl, flow.cl) supplies the types Rule, World and
// Litter and the functions below, and stream_points.cl or stream_splat.cl runs them.
//
// A litter is four particles in a row. What they share is worked out once for all four, which
// matters where a particle has only a hundred instructions to spend.
//
//     Litter model_litter(uint index, const Rule *rule);
//     bool   model_is_due(Litter litter);  // to start anew, before this step moves it
//     Body   model_start(uint index, Litter litter, const Rule *rule);
//     void   model_step(Body *body, Litter litter, const Rule *rule, constant World *world);
//     Guise  model_guise(Body *body, uint index, Litter litter, const Rule *rule);
//
// LITTERS_LOOK_ALIKE says that a litter's guises have the same tint and level.

typedef struct {
    float3 position;
    float3 velocity;
} Body;

// How a particle looks.
typedef struct {
    float3 tint;
    float level;  // as in Vertex
    float lag;    // the fraction of a step by which it is drawn behind its position
    uint noise;   // random bits of its own
} Guise;

// The particles of one launch. `Span` in src/compute/stream.rs has the same layout.
typedef struct {
    uint begin, end;  // their places in the buffer
    uint to_index;    // what to add to a place, wrapping, to get the index that the model knows
    uint plane;       // the length of each of the buffer's planes, in fours
    uint rounds;      // how many fours each work item takes
} Span;

Body body_of(global const Vertex *vertex) {
    Body body = {vertex->position_level.xyz, vertex->velocity_tint.xyz};
    return body;
}

void publish(global Vertex *vertex, Body body, Guise guise) {
    store_vertex(vertex, body.position, guise.level, body.velocity, pack_tint(guise.tint, guise.lag));
}
