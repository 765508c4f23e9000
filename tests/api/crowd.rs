//! Many people at once.

use facerec::{tools::dataset::People, *};

use crate::common::*;

#[test]
fn a_screen_for_a_crowd_lets_everyone_through_to_the_cnn() {
    let (mut screen, stranger) = (internals::Screen::new(&ENGINE).unwrap(), selfie("collins"));
    let passes = |screen: &internals::Screen| {
        screen.passes(&mut ENGINE.session(), &frame(&stranger), &face(&frame(&stranger))).unwrap()
    };
    (0..internals::Screen::MAX_PEOPLE).for_each(|_| screen.add(OWNER.features()));
    assert!(!passes(&screen));
    screen.add(OWNER.features());
    assert!(passes(&screen));
}

#[test]
#[ignore = "needs LFW in $FACEREC_DATA"]
fn a_gallery_of_up_to_1000_keeps_its_rate_and_finds_whom_an_exact_search_finds() {
    let people =
        People::read(format!("{}/lfw/images", std::env::var("FACEREC_DATA").unwrap()).as_ref()).unwrap();
    let photos: Vec<_> = people.photos.iter().zip(&people.persons).collect();
    let (mut session, mut gallery) = (ENGINE.session(), Gallery::new(&ENGINE));
    let mut each = photos.chunk_by(|a, b| a.1 == b.1);
    let mut feature = |path| {
        let photo = Photo::open(path).unwrap();
        let face = session.find(&photo.frame(), Search::Photo, Pick::Central).ok()?;
        session
            .embed(&photo.frame(), &face)
            .ok()
            .filter(|feature| feature.quality().flaws().count() == 0)
            .cloned()
    };
    let strangers: Vec<_> = each.by_ref().filter_map(|photos| feature(photos[0].0)).take(1000).collect();
    let (far, mut enrolled, mut mates) = (Far::new(0.01).unwrap(), Vec::new(), Vec::new());
    for photos in each {
        let mut enrollment = Enrollment::new(&ENGINE);
        if enrollment.add_photo(&Photo::open(photos[0].0).unwrap().frame(), Pick::Central).is_err() {
            continue;
        }
        gallery.add(enrollment.finish(&enrolled.len().to_string()).unwrap().features()).unwrap();
        enrolled.push(feature(photos[0].0).unwrap());
        mates.extend(photos.get(1).and_then(|photo| feature(photo.0)));
        if [1, 10, 100, 1000].contains(&enrolled.len()) {
            let wrong =
                strangers.iter().filter(|probe| gallery.identify(probe, far).unwrap().is_some()).count();
            println!("{wrong} of 1,000 strangers are taken for one of {}", enrolled.len());
            // Ten are expected, give or take three.
            assert!(wrong <= 16);
        }
        if enrolled.len() == 1000 {
            break;
        }
    }
    let agree = mates.iter().filter(|probe| {
        let score = |person: &usize| ENGINE.score(probe, &enrolled[*person]).unwrap();
        let exact = (0..enrolled.len()).max_by(|a, b| score(a).total_cmp(&score(b))).unwrap();
        *gallery.search(probe, 1).unwrap()[0].name == exact.to_string()
    });
    let agree = agree.count();
    println!("{agree} of {} top matches agree", mates.len());
    assert!(enrolled.len() == 1000 && mates.len() > 200 && 100 * agree >= 99 * mates.len());
}
