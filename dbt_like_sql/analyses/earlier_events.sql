-- The clicks or conversions of a period, for one person in `stride`, by the logins known in it.
with sampled as (
    select
        events.* exclude (_person, _linked_on, _chain),
        {{ person_on('events', "date '" ~ as_of ~ "'") }} as _person_then
    from {{ with_person(ref(log)) }} as events
    where events.day between date '{{ first_day }}' and date '{{ last_day }}'
)

select * exclude (_person_then) replace (_person_then as user_id) from sampled
where hash(_person_then) % {{ stride }} = 0
