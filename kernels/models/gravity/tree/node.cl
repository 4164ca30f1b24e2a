// A node of gravity's tree, as the build writes it and the walks read it.
//
// A walk needs no stack: from a node it goes either down to `child` or on to `next`.

#define NO_NODE 0xffffffffu

// A symmetric 3 by 3 matrix.
typedef struct {
    float3 squares;   // xx, yy, zz
    float3 products;  // yz, zx, xy
} Symmetric;

// What decides whether a node is opened.
typedef struct __attribute__((aligned(16))) {
    float4 sphere;  // the centre of mass, and the radius around it that holds all the mass
    float mass;
    float variance;  // the mean squared distance of the mass from its centre
    uint child;      // the first of the two, or NO_NODE in a leaf
    uint next;       // the node that follows everything below this one, or NO_NODE
} Outline;

// The rest: the covariance of the mass, which is its quadrupole, and the range of sorted bodies.
typedef struct __attribute__((aligned(16))) {
    float xx, yy, zz, yz, zx, xy;
    uint first, end;
} Contents;

typedef struct {
    Outline outline;
    Contents contents;
} Node;

// Leaves and branches alternate in memory, which keeps a node near its children.
uint leaf_node(uint leaf) {
    return 2 * leaf;
}

uint branch_node(uint branch) {
    return 2 * branch + 1;
}

uint root_node(uint leaves) {
    return leaves > 1 ? branch_node(0) : leaf_node(0);
}
