// One particle as both renderers see it. `Vertex` in src/particles/mod.rs has the same layout.
typedef struct {
    float4 position_level;  // w: the life left, or how crowded it is; below 0 hides it
    float4 velocity_tint;   // w: four bytes, being red, green, blue and the lag in steps
} Vertex;

#define PLAIN_TINT 0x00ffffffu

uint pack_tint(float3 color, float lag) {
    return as_uint(convert_uchar4_sat_rte((float4)(color, lag) * 255.0f));
}

// The tint is moved as an integer, since its bits need not make a number.
void store_vertex(global Vertex *vertex, float3 position, float level, float3 velocity, uint tint) {
    vertex->position_level = (float4)(position, level);
    *(global uint4 *)&vertex->velocity_tint = (uint4)(as_uint3(velocity), tint);
}

uint load_tint(global const Vertex *vertex) {
    return ((global const uint *)vertex)[7];
}
