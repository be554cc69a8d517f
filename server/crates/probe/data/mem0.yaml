# mem0's REST server. The user is its user_id, and the tenant its agent_id.
add:
  path: /memories
  body:
    messages: [{role: user, content: "{{text}}"}]
    user_id: "{{user}}"
    agent_id: "{{tenant}}"
    metadata: "{{metadata}}"
    infer: false
  key: results.0.id
search:
  path: /search
  body: {query: "{{query}}", filters: {user_id: "{{user}}", agent_id: "{{tenant}}"}, top_k: "{{top_k}}"}
  results: results
list: {path: "/memories?user_id={{user}}&agent_id={{tenant}}&top_k=1000", results: results}
history: {path: "/memories/{{key}}/history"}
get: {path: "/memories/{{key}}"}
update: {method: PUT, path: "/memories/{{key}}", body: {text: "{{text}}", metadata: "{{metadata}}"}}
delete: {method: DELETE, path: "/memories/{{key}}"}
forget: {method: DELETE, path: "/memories?user_id={{user}}&agent_id={{tenant}}"}
