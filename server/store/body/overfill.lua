-- Goes on with a body whose first piece has filled Redis, and takes hardly any more memory.
-- ARGV: its token, the piece's offset, the piece, the body's TTL and, with the last piece, the record.
local token = ARGV[1]
write_even_if_full()
call('SETRANGE', endpoint .. 'body:' .. token, ARGV[2], ARGV[3])
call('PEXPIRE', endpoint .. 'body:' .. token, ARGV[4])
return ARGV[5] and call('HSET', endpoint .. 'events', token, ARGV[5]) or 0
