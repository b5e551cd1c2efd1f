-- Applies a step to a bucket, unless that has had it. ARGV is the new label, 1 to start from nothing, and
-- pairs of a field and a value, which is empty for a delete. Returns 0 if the bucket is lost, or else 1.
local function step(label)
    return label and tonumber(string.match(label, '^%d+'))
end

local last = step(redis.call('HGET', KEYS[1], '\255'))
if last and last >= step(ARGV[1]) then
    return 1
elseif not last and ARGV[2] ~= '1' then
    return 0
end
-- Redis refuses a script for want of memory only at its first write, and only if that could take more.
redis.call('HSET', KEYS[1], '\255', ARGV[1])
if last and ARGV[2] == '1' then
    redis.call('UNLINK', KEYS[1])
    redis.call('HSET', KEYS[1], '\255', ARGV[1])
end
for i = 3, #ARGV, 2 do
    if ARGV[i + 1] == '' then
        redis.call('HDEL', KEYS[1], ARGV[i])
    else
        redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 1])
    end
end
return 1
