// Fills a picture with bytes that depend on the place and the round, for the benchmark to check.
kernel void pattern(TARGET picture, uint width, uint pixels, uint round) {
    uint index = get_global_id(0);
    if (index >= pixels) return;
    int4 place = (int4)(index % width, index / width, 0, 0);
    store_bytes(picture, place, index, convert_int4(as_uchar4(mix_bits(index + round))));
}
