-- The tool's peak of private memory, in bytes, and its calls to the allocator. Not every counter gives them.
ALTER TABLE measurements ADD COLUMN peak_memory INTEGER;
ALTER TABLE measurements ADD COLUMN allocations INTEGER;
ALTER TABLE trials ADD COLUMN peak_memory INTEGER;
ALTER TABLE trials ADD COLUMN allocations INTEGER;
