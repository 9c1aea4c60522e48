-- Writes a further piece of a body whose first piece has filled Redis. That takes hardly any memory.
-- ARGV: its token, its TTL, the piece's offset, the piece and, with the last piece, the record.
local token = ARGV[1]
write_even_if_full()
call('SETRANGE', body_key(token), ARGV[3], ARGV[4])
call('PEXPIRE', body_key(token), ARGV[2])
return ARGV[5] and call('HSET', endpoint .. 'events', token, ARGV[5]) or 0
