// The mouse pointer's force, around the line of sight through the cursor. `Pointer` in
// src/physics/pointer.rs has this layout.
typedef struct {
    float x, y, z, radius;
    float axis_x, axis_y, axis_z, pull;
    float swirl;
} Pointer;

bool pointer_is_active(Pointer pointer) {
    return pointer.pull != 0.0f || pointer.swirl != 0.0f;
}

// The acceleration at a point: zero on the line, and falling off as the cube of the distance.
float3 pointer_force(Pointer pointer, float3 position) {
    if (!pointer_is_active(pointer)) return (float3)(0.0f);
    float3 axis = (float3)(pointer.axis_x, pointer.axis_y, pointer.axis_z);
    float3 offset = ((float3)(pointer.x, pointer.y, pointer.z) - position) / pointer.radius;
    float3 inward = offset - axis * dot(offset, axis);
    float falloff = 1.0f / (1.0f + dot(inward, inward));
    return (inward * pointer.pull + cross(inward, axis) * pointer.swirl) * (3.0f * falloff * falloff);
}
