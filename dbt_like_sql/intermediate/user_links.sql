-- One row an id that belongs to another: the one at the end of its logins, which names the person.
select
    logins.anonymous_id,
    coalesce(chains.user_id, logins.user_id) as user_id,
    coalesce(chains.day, logins.day) as day,
    coalesce(chains.first_seen, logins.first_seen) as first_seen,
    chains.chain
from {{ ref('first_logins') }} as logins
left join {{ ref('login_chains') }} as chains on logins.anonymous_id = chains.anonymous_id
where chains.user_id is distinct from logins.anonymous_id
