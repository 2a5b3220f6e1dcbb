-- One row an id whose user was in turn linked to another. Most logs have none.
-- Each round of a recursion doubles the links that it spans, so a long chain takes few.
with recursive logins as not materialized (  -- sqlfluff lacks `using key` -- noqa: PRS
    select * from {{ ref('first_logins') }}
),

-- Hashes are quicker to match, and a false match only adds a link that leads nowhere.
middles as materialized (
    select hash(anonymous_id) as id from logins
    semi join logins as earlier on hash(logins.anonymous_id) = hash(earlier.user_id)
),

links as materialized (
    select logins.* from logins
    semi join middles on hash(logins.anonymous_id) = middles.id
    union
    select logins.* from logins
    semi join middles on hash(logins.user_id) = middles.id
),

walks as (
    select
        anonymous_id,
        user_id,
        { 'first_seen': first_seen, 'id': anonymous_id } as latest,
        1::bigint as span
    from links
    union all
    select
        near.anonymous_id,
        far.user_id,
        greatest(near.latest, far.latest) as latest,
        2 * near.span as span
    from walks as near
    inner join walks as far on near.user_id = far.anonymous_id
    where near.span <= (select count(*) from links)
),

endless as materialized (
    select * from walks
    where span > (select count(*) from links)
),

-- The latest link of a cycle joins ids that were joined already, so its id names the person.
closers as materialized (
    select distinct endless.latest.id as anonymous_id from endless
    semi join endless as earlier on endless.anonymous_id = earlier.user_id
),

paths using key (anonymous_id) as (
    select
        anonymous_id,
        [{ 'user_id': user_id, 'day': day, 'first_seen': first_seen }] as chain
    from links
    anti join closers using (anonymous_id)
    union all
    select
        near.anonymous_id,
        {{ joined_chains('near.chain', 'far.chain') }} as chain
    from paths as near
    inner join recurring.paths as far on near.chain[-1].user_id = far.anonymous_id
)

select
    anonymous_id,
    unnest(chain[-1]),
    chain
from paths
where len(chain) > 1
union all by name
select
    anonymous_id,
    anonymous_id as user_id
from closers
