-- Sets fields of a header, and deletes those whose value is empty. ARGV is the writer's token, a count
-- of its calls, and the pairs. Returns 0 if there is no header, -1 if it is another writer's, -2 if it
-- has lost a call, or else 1.
local writer, calls = unpack(redis.call('HMGET', KEYS[1], 'writer', 'calls'))
if not writer then
    return 0
elseif writer ~= ARGV[1] then
    return -1
elseif tonumber(ARGV[2]) > calls + 1 then
    return -2
elseif tonumber(ARGV[2]) > tonumber(calls) then -- or else the client has sent it again
    for i = 3, #ARGV, 2 do
        if ARGV[i + 1] == '' then
            redis.call('HDEL', KEYS[1], ARGV[i])
        else
            redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 1])
        end
    end
    redis.call('HSET', KEYS[1], 'calls', ARGV[2])
end
return 1
