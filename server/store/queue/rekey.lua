-- Gives unfinished events the keys that the present `key` setting makes. ARGV: each token and its key.
write_even_if_full()
for i = 1, #ARGV, 2 do
  local token, key = ARGV[i], ARGV[i + 1]
  local state = state_of(token)
  if KIND_OF[state or ''] and key_mark() and struct.unpack('<I4', key) == tonumber(key_mark()) then
    remove_from_index({ token }, state)
    call('HSET', endpoint .. 'keys', token, key)
    known_keys[token] = key
    add_to_index({ token }, state)
  end
end
announce('changed')
