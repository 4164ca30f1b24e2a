// What a stream's model works on. A model (emitter.cl, flow.cl) supplies the types Params, World and
// GroupOfFour and the functions below, and in_place.cl or fused.cl runs them.
//
// What four consecutive particles have in common is worked out once for the group, which
// matters where a particle has only a hundred instructions to spend.
//
//     GroupOfFour model_group_of_four(uint index, const Params *params);
//     bool   model_is_due(GroupOfFour four);  // to start anew, before this step moves it
//     Body   model_start(uint index, GroupOfFour four, const Params *params);
//     void   model_step(Body *body, GroupOfFour four, const Params *params, WORLD_PARAMETERS);
//     Appearance  model_appearance(Body *body, uint index, GroupOfFour four, const Params *params);
//
// FOURS_LOOK_ALIKE says that the four particles of a group have the same tint and level.

// What is the same at every step: the model's own constants, and the scene's solids and forces.
#if SOLIDS || FORCES
#define WORLD_PARAMETERS \
    constant World *world, constant Forces *forces, constant Solid *solids, global const float *grids
#define WORLD_ARGUMENTS world, forces, solids, grids
#else
#define WORLD_PARAMETERS constant World *world
#define WORLD_ARGUMENTS world
#endif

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
} Appearance;

// The particles of one launch. `Span` in src/physics/stream/dispatch.rs has the same layout.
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

void publish(global Vertex *vertex, Body body, Appearance appearance) {
    store_vertex(vertex, body.position, appearance.level, body.velocity, pack_tint(appearance.tint, appearance.lag));
}
