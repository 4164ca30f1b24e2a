// The field of distant mass across a small sphere, as a polynomial of the fourth degree: the
// "local expansion" of a fast multipole method. It follows node.cl.
//
// Take a mass m at offset d from the sphere's centre, with D^2 = |d|^2 + softening^2 and u = d / D.
// At offset h x from the centre, where h is the sphere's radius, the depth of its potential is
//
//     m / D * (1 + (h/D) T1 + (h/D)^2 T2 + ...)
//
// with Legendre's polynomials, written here with c = u . x and q = |x|^2:
//
//     T1 = c    T2 = (3c^2 - q) / 2    T3 = (5c^3 - 3cq) / 2    T4 = (35c^4 - 30c^2 q + 3q^2) / 8
//
// A node's quadrupole adds to the terms up to the second degree. The acceleration is the gradient
// of the depth. Only ratios of lengths are raised to a power, so nothing overflows at any scale.

// The depth is `depth` + h * (the sum of each coefficient times the product that names it).
// A vector's y and z lanes are for the same product with the axes turned: x to y, y to z, z to x.
typedef struct {
    float3 x;
    float3 xx, yz;
    float3 xxx, xxy, xxz;
    float3 xxxx, xxxy, xxxz, yyzz, xxyz;
    float xyz;
    float depth;
} Expansion;

// `offset` leads from the sphere's centre to the node's, and `inverse` is 1 / D.
void add_node(Expansion *sum, float radius, float3 offset, float inverse, float mass,
              Contents node) {
    float3 u = offset * inverse, squares = u * u, products = u.yzx * u.zxy;

    // The node's covariance S, in units of D^2, and the parts of it that lie along u.
    float inverse_squared = inverse * inverse;
    float3 s_squares = (float3)(node.xx, node.yy, node.zz) * inverse_squared;
    float3 s_products = (float3)(node.yz, node.zx, node.xy) * inverse_squared;
    float3 s_u = s_squares * u + s_products.zxy * u.yzx + s_products.yzx * u.zxy;
    float u_s_u = dot(u, s_u), trace = s_squares.x + s_squares.y + s_squares.z;

#if POTENTIAL
    sum->depth += mass * inverse * (1.0f + 1.5f * u_s_u - 0.5f * trace);
#endif

    float ratio = radius * inverse, weight = mass * inverse_squared;
    float along = 1.0f + 7.5f * u_s_u - 1.5f * trace;
    sum->x += weight * (along * u - 3.0f * s_u);

    weight *= ratio;
    float curve = 3.0f + 52.5f * u_s_u - 7.5f * trace;
    sum->xx += weight * (0.5f * curve * squares - 0.5f * along + 1.5f * s_squares - 15.0f * s_u * u);
    float3 mixed = s_u.yzx * u.zxy + s_u.zxy * u.yzx;
    sum->yz += weight * (curve * products + 3.0f * s_products - 15.0f * mixed);

    weight *= ratio;
    float3 weighted = weight * u, factor = 7.5f * squares - 1.5f;
    sum->xxx += weighted * (2.5f * squares - 1.5f);
    sum->xxy += weighted.yzx * factor;
    sum->xxz += weighted.zxy * factor;
    sum->xyz += 15.0f * weighted.x * products.x;

    weight *= ratio;
    weighted = weight * products;
    factor = 17.5f * squares - 7.5f;
    sum->xxxx += weight * ((4.375f * squares - 3.75f) * squares + 0.375f);
    sum->xxxy += weighted.zxy * factor;
    sum->xxxz += weighted.yzx * factor;
    sum->yyzz += weight * ((26.25f * squares.yzx - 3.75f) * squares.zxy + (0.75f - 3.75f * squares.yzx));
    sum->xxyz += weighted * (52.5f * squares - 7.5f);
}

// The acceleration, and in w the depth, at `offset` from the centre of the sphere.
float4 field_at(Expansion e, float radius, float3 offset) {
    float3 x = radius > 0.0f ? offset / radius : (float3)(0.0f), y = x.yzx, z = x.zxy;
    float3 xx = x * x, yy = y * y, zz = z * z, yz = y * z;

    // The gradient of each degree's terms. Its x lane has every term in which x appears.
    float3 second = 2.0f * e.xx * x + e.yz.yzx * z + e.yz.zxy * y;
    float3 third = 3.0f * e.xxx * xx + 2.0f * x * (e.xxy * y + e.xxz * z)
                 + e.xxy.zxy * zz + e.xxz.yzx * yy + e.xyz * yz;
    float3 fourth = xx * (4.0f * e.xxxx * x + 3.0f * (e.xxxy * y + e.xxxz * z))
                  + e.xxxy.zxy * zz * z + e.xxxz.yzx * yy * y
                  + 2.0f * x * (e.yyzz.yzx * zz + e.yyzz.zxy * yy)
                  + yz * (2.0f * e.xxyz * x + e.xxyz.yzx * y + e.xxyz.zxy * z);

    // Terms of degree n equal x . their gradient / n (Euler's theorem).
    float rise = dot(x, e.x + second / 2.0f + third / 3.0f + fourth / 4.0f);
    return (float4)(e.x + second + third + fourth, e.depth + radius * rise);
}
