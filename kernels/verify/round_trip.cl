// For `sparkfield verify`: changes every byte that OpenGL wrote, by an amount that depends on its
// place. Bytes from 0x20 to 0x5f stay in that range, so floats made of them stay ordinary numbers.
kernel void stamp(global uchar *bytes, uint count) {
    uint i = get_global_id(0);
    if (i < count) bytes[i] ^= 1 + i % 31;
}
