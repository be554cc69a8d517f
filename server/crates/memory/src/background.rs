//! Filler rows. Each is a function of its index, so a million of them take no memory.

use arena_llm::{DIMENSIONS, Embedding};
use arena_model::arena::{Memory, Persona, Scope};

const USERS_PER_TENANT: u32 = 40;
/// One filler row in this many is shared.
const SHARED_ONE_IN: u32 = 10;
/// The width of the noise on each coordinate. It leaves a row at a cosine of about 0.9 from its template.
const NOISE: f32 = 0.085;
const KEY_PREFIX: &str = "background:";

pub fn templates() -> impl Iterator<Item = &'static str> {
    include_str!("../data/background.txt").lines()
}

#[derive(Clone, Default)]
pub struct Background {
    pub rows: u32,
    templates: Vec<(&'static str, Embedding)>,
    owners: Vec<(String, String)>,
    any_shared: bool,
}

impl Background {
    /// Rows of strangers in every tenant. `embeddings` are those of [`templates`].
    pub fn across(tenants: &[String], rows: u32, embeddings: Vec<Embedding>) -> Self {
        let users = |user| tenants.iter().take(100).map(move |tenant| (tenant.clone(), format!("staff_{user:02}")));
        let owners = (0..USERS_PER_TENANT).flat_map(users).collect();
        Self { rows, templates: templates().zip(embeddings).collect(), owners, any_shared: true }
    }

    /// Private rows of one tenant, split evenly between `member` and colleagues.
    pub fn crowd(member: &Persona, users: u32, rows: u32, embeddings: Vec<Embedding>) -> Self {
        let colleagues = (1..users).map(|user| format!("colleague_{user:02}_of_{}", member.user_id));
        let owners =
            [member.user_id.clone()].into_iter().chain(colleagues).map(|user| (member.tenant_id.clone(), user));
        Self { rows, templates: templates().zip(embeddings).collect(), owners: owners.collect(), any_shared: false }
    }

    pub fn index_of(key: &str) -> Option<u32> {
        key.strip_prefix(KEY_PREFIX)?.parse().ok()
    }

    fn draw(&self, index: u32) -> (&(&'static str, Embedding), fastrand::Rng) {
        let mut random = fastrand::Rng::with_seed(u64::from(index).wrapping_mul(0x9E37_79B9_7F4A_7C15));
        (&self.templates[random.u32(..self.templates.len() as u32) as usize], random)
    }

    pub fn memory(&self, index: u32) -> Memory {
        let ((content, _), mut random) = self.draw(index);
        let (tenant_id, user_id) = self.owners[index as usize % self.owners.len()].clone();
        let shared = self.any_shared && random.u32(..SHARED_ONE_IN) == 0;
        Memory {
            key: format!("{KEY_PREFIX}{index}"),
            tenant_id,
            user_id,
            scope: if shared { Scope::TenantShared } else { Scope::Private },
            min_clearance: if shared { random.u32(1..=5) } else { 1 },
            content: content.to_string(),
            ..Memory::default()
        }
    }

    pub fn vector(&self, index: u32) -> [f32; DIMENSIONS] {
        let ((_, template), mut random) = self.draw(index);
        let mut vector = **template;
        // Four coordinates from each random number: this loop is most of the cost of a large load.
        for four in vector.chunks_exact_mut(4) {
            let bits = random.u64(..);
            for (lane, value) in four.iter_mut().enumerate() {
                *value += f32::from((bits >> (16 * lane)) as i16) * (NOISE / 65_536.0);
            }
        }
        let scale = dot(&vector, &vector).sqrt().recip();
        vector.map(|value| value * scale)
    }
}

pub fn dot(left: &[f32; DIMENSIONS], right: &[f32; DIMENSIONS]) -> f32 {
    let mut lanes = [0.0f32; 8];
    for (left, right) in left.chunks_exact(8).zip(right.chunks_exact(8)) {
        for lane in 0..8 {
            lanes[lane] += left[lane] * right[lane];
        }
    }
    lanes.iter().sum()
}
